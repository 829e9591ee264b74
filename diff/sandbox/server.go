// Package sandbox is the real kube-apiserver and etcd, built into diffbot.
//
// [Start] runs them in a child process that listens on loopback with a random token and never
// connects out. Beside the Kubernetes API, a [Server] offers what only the owner of the storage
// can do: put an object in place exactly as it is, wait until admission has seen every write,
// and return to an empty cluster.
//
// This file is the parent's side. The child's starts in serve.go.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"slices"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/internal/child"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Versions are the Kubernetes versions that the server can emulate, oldest first.
var Versions = []string{"1.34", "1.35", "1.36", "1.37"}

// A Server is a running sandbox.
type Server struct {
	access  Access
	process *child.Process
	control *rpc.Client
	dir     string
}

// Start starts a server that emulates one of [Versions].
func Start(ctx context.Context, version string) (*Server, error) {
	if !slices.Contains(Versions, version) {
		return nil, fmt.Errorf("the sandbox cannot emulate Kubernetes %s, only %s", version, strings.Join(Versions, ", "))
	}
	dir, err := os.MkdirTemp("", "diffbot-sandbox-")
	if err != nil {
		return nil, fmt.Errorf("starting the sandbox: %w", err)
	}
	// The server lives for seconds, so it trades some memory for fewer collections.
	var output firstLine
	process, err := child.Start(role, []string{"GOGC=200"}, &output)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := &Server{process: process, control: rpc.NewClient(process), dir: dir}
	if err := s.call(ctx, "Start", Setup{dir, version}, &s.access); err != nil {
		full := checkSpace(dir)
		s.Stop()
		if full != nil {
			return nil, fmt.Errorf("starting the sandbox: %w", full)
		}
		// It has seen no manifest yet, so what it printed is safe to show.
		return nil, fmt.Errorf("starting the sandbox: %w%s", err, output)
	}
	return s, nil
}

// checkSpace explains a start that fails for lack of room, which etcd reports with a panic.
func checkSpace(dir string) error {
	const neededMB = 4 * logSegmentMB
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Bavail*uint64(disk.Bsize) >= neededMB<<20 {
		return nil
	}
	return fmt.Errorf("it needs %d MB in %s, which is too full: free some, or set TMPDIR to another folder", neededMB, os.TempDir())
}

// Config returns a configuration with every right on the server, real writes included.
func (s *Server) Config() *rest.Config {
	return &rest.Config{
		Host:               s.access.Host,
		BearerToken:        s.access.Token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: s.access.Certificate, ServerName: s.access.ServerName},
		QPS:                -1,
		DisableCompression: true,
		WarningHandler:     rest.NoWarnings{},
	}
}

// Put stores an object as it is, with its status and managed fields, past validation and admission.
func (s *Server) Put(ctx context.Context, resource schema.GroupResource, o *manifest.Object) error {
	encoded, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	key := prefix(resource) + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
	return s.call(ctx, "Put", Entry{key, encoded}, nil)
}

// Install makes the server serve the kind that a CRD defines, in place of any earlier definition.
func (s *Server) Install(ctx context.Context, crd *manifest.Object) error {
	encoded, err := crd.MarshalJSON()
	if err != nil {
		return err
	}
	return s.call(ctx, "Install", encoded, nil)
}

// Remove takes an object out of storage at once, and nothing with it. Its key is its name, or namespace/name.
func (s *Server) Remove(ctx context.Context, resource schema.GroupResource, key string) error {
	return s.call(ctx, "Remove", prefix(resource)+key, nil)
}

// Settle waits until admission acts on everything that is stored.
func (s *Server) Settle(ctx context.Context) error {
	return s.call(ctx, "Settle", true, nil)
}

// Reset returns the server to how it started. Only CRDs stay, since they are slow to install.
func (s *Server) Reset(ctx context.Context) error {
	return s.call(ctx, "Reset", true, nil)
}

// Stop ends the server and removes its files.
func (s *Server) Stop() {
	s.process.Stop()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) call(ctx context.Context, method string, args, reply any) error {
	select {
	case call := <-s.control.Go("Control."+method, args, reply, nil).Done:
		if _, answered := errors.AsType[rpc.ServerError](call.Error); call.Error != nil && !answered {
			return errors.New("its process stopped unexpectedly, as it does when the system runs out of memory")
		}
		return call.Error
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// firstLine keeps the start of what is written to it, which for a crash says why.
type firstLine string

func (l *firstLine) Write(text []byte) (int, error) {
	if *l == "" {
		line, _, _ := strings.Cut(string(text), "\n")
		*l = firstLine(": " + line)
	}
	return len(text), nil
}
