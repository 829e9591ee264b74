// Package diff asks an API server what applying a change would do, and says so in a [Report].
//
// A [Pair] is one object before and after the change. [Engine.Compare] sends dry runs for each pair
// and returns a [Change]: the action, the fields that differ, the server's reasons, and notes.
// [Implied] gives the change that two manifests suggest where no server can be asked.
// The engine cannot send a real write, and no secret value leaves this package.
//
// The dry runs are in diff/verdict. describe.go masks what they find, and prints the diff.
package diff
