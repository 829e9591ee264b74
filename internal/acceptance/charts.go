package acceptance

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/yaml"
)

// A chartServer has the same charts as a Helm repository at /charts, and in an OCI registry as charts/NAME.
type chartServer struct {
	address string
	files   fstest.MapFS
}

// An indexEntry is what index.yaml says of one version of a chart.
type indexEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	URLs       []string `json:"urls"`
	Digest     string   `json:"digest"`
}

func serveCharts(t testing.TB) chartServer {
	files := fstest.MapFS{}
	routes := http.NewServeMux()
	routes.Handle("/charts/", http.FileServerFS(files))
	routes.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return chartServer{address: server.Listener.Addr().String(), files: files}
}

// publish serves each folder in dir as a chart.
func (s chartServer) publish(t testing.TB, dir string) {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(folders) == 0 {
		return
	}
	entries := map[string][]indexEntry{}
	for _, folder := range folders {
		entry, err := s.add(os.DirFS(folder))
		if err != nil {
			t.Fatalf("serving %s: %v", folder, err)
		}
		entries[entry.Name] = append(entries[entry.Name], entry)
	}
	encoded, err := json.Marshal(map[string]any{"apiVersion": "v1", "entries": entries})
	if err != nil {
		t.Fatal(err)
	}
	s.files["charts/index.yaml"] = &fstest.MapFile{Data: encoded}
}

func (s chartServer) add(chart fs.FS) (indexEntry, error) {
	var entry indexEntry
	about, err := fs.ReadFile(chart, "Chart.yaml")
	if err := errors.Join(err, yaml.Unmarshal(about, &entry)); err != nil {
		return entry, err
	}
	archive, err := pack(entry.Name, chart)
	if err != nil {
		return entry, err
	}
	entry.URLs = []string{entry.Name + "-" + entry.Version + ".tgz"}
	entry.Digest = fmt.Sprintf("%x", sha256.Sum256(archive))
	s.files["charts/"+entry.URLs[0]] = &fstest.MapFile{Data: archive}
	return entry, s.push(entry, archive)
}

func (s chartServer) push(entry indexEntry, archive []byte) error {
	tag, err := name.NewTag(s.address + "/charts/" + entry.Name + ":" + strings.ReplaceAll(entry.Version, "+", "_"))
	if err != nil {
		return err
	}
	artifact := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	artifact, err = mutate.AppendLayers(artifact, static.NewLayer(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
	if err != nil {
		return err
	}
	return remote.Write(tag, artifact)
}

// pack does not go through Helm, which would refuse the charts that are broken on purpose.
func pack(chartName string, chart fs.FS) ([]byte, error) {
	inFolder := fstest.MapFS{}
	err := fs.WalkDir(chart, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(chart, file)
		inFolder[path.Join(chartName, file)] = &fstest.MapFile{Data: content, Mode: 0o644}
		return err
	})
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err = errors.Join(err, files.AddFS(inFolder), files.Close(), zipped.Close())
	return archive.Bytes(), err
}
