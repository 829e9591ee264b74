// Package render turns a folder or a file into Kubernetes objects.
//
// A [Renderer] builds a kustomization to the same objects as "kustomize build", reads a folder or a
// file of plain manifests, or does either the way a Flux Kustomization or an Argo CD Application says.
// It reads from an [io/fs.FS] and from nowhere else: no symlink leads out of it or into .git.
//
// Builds run in worker processes with a limit on time and memory. A worker is the calling program,
// started again; importing this package is all it takes for that to work.
//
// Only the names that the examples use are stable. The other exports and the subpackages serve the diffbot
// command, and may change in any release.
//
// [Renderer.Build] turns a path and its options into a [Request] for [Renderer.Render], which the command calls too.
// Package worker has the processes, and package build the manifests and the error that come back from one.
package render
