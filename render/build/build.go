// Package build holds what a build of any format gives: manifests, or an error. Both can leave a worker.
package build

import (
	"encoding/json"
	"fmt"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/kube/manifest"
)

// An Error is why a source does not build. It quotes no secret.
type Error struct {
	// File is empty if the cause is outside the repository under review, and Line is 0 when unknown.
	File    string
	Line    int
	Message string
	// Unavailable means that the deployer may well succeed: it has a download, a value or a plugin that is lacking here.
	Unavailable bool
	// Plugin means that what is lacking is a plugin.
	Plugin bool
	// Interrupted means that the build was stopped from outside or by a download that failed, so the input may be sound.
	Interrupted bool
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Origin returns where the error is.
func (e *Error) Origin() manifest.Origin { return manifest.Origin{File: e.File, Line: e.Line} }

// Manifests encode as JSON with all that is known about them. A manifest alone encodes only its object.
type Manifests []*manifest.Manifest

// HaveSecret reports whether one of them is a Secret, which no cache may keep.
func (all Manifests) HaveSecret() bool {
	return slices.ContainsFunc(all, func(m *manifest.Manifest) bool { return m.GetKind() == manifest.Secret.Kind })
}

// An encoded manifest has each field of one. Its own two hide the methods that would encode only the object.
type encoded struct {
	manifest.Manifest
	MarshalJSON, UnmarshalJSON struct{} `json:"-"`
}

// MarshalJSON implements [json.Marshaler].
func (all Manifests) MarshalJSON() ([]byte, error) {
	list := make([]encoded, len(all))
	for i, m := range all {
		list[i].Manifest = *m
	}
	return json.Marshal(list)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (all *Manifests) UnmarshalJSON(text []byte) error {
	var list []encoded
	err := kubejson.Unmarshal(text, &list)
	for i := range list {
		*all = append(*all, &list[i].Manifest)
	}
	return err
}
