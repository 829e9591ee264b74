package deployer

import (
	"context"
	"io/fs"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A FileTool is a tool that knows its files by their content, and of which one file declares many apps.
type FileTool interface {
	Tool
	// Declarations returns all that the tool's files declare.
	Declarations(ctx context.Context, repository Repository) []Declaration
}

// A Repository is the files of one revision, as they are written.
type Repository struct {
	FS fs.FS
	// Names lists the files that are no chart's templates.
	Names []string
	// Text returns what a file holds, or nothing if it cannot be read.
	Text func(name string) []byte
	// Holds reports whether a file on either side of the change has an object, in any namespace.
	Holds func(id manifest.ID) bool
}

// A Declaration is an app that a file declares.
type Declaration struct {
	// Object stands for it in [Tool.App]. It is of one of the tool's release kinds, and is never applied.
	Object *manifest.Manifest
	// Entry is the path that deploying starts from, and Environment tells apart the clusters that it serves.
	Entry, Environment string
	// Consulted are the files that it was worked out from. An edit of one counts only if the app then differs.
	Consulted []string
	// WholeFile means that it stands for all apps of a file that could not be read.
	WholeFile bool
}
