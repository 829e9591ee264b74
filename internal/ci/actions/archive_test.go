package actions

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// pathWithoutZstd returns a folder with the other programs that the download of a release needs.
func pathWithoutZstd(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"awk", "curl", "cut", "date", "dirname", "gzip", "mkdir", "rm", "sha256sum", "shasum", "tar", "uname"} {
		if program, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(program, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func TestTheDownloadPrefersZstd(t *testing.T) {
	if _, err := exec.LookPath("zstd"); err != nil {
		t.Skip("needs zstd")
	}
	w := newWorld(t)
	w.writeJSON("diffbot", "the program")
	pack := func(compressor string) []byte {
		archive, err := exec.Command("sh", "-c", `tar -cf - -C "$0" diffbot | "$1"`, w.dir, compressor).Output()
		if err != nil {
			t.Fatal(err)
		}
		return archive
	}
	stem := fmt.Sprintf("diffbot_%s_%s", runtime.GOOS, runtime.GOARCH)
	gz, zst := stem+".tar.gz", stem+".tar.zst"
	packed := map[string][]byte{gz: pack("gzip"), zst: pack("zstd")}
	both, onlyGzip := []string{gz, zst}, []string{gz}

	for name, c := range map[string]struct {
		listed, served []string
		corrupt        bool
		env            []string
		want           string
		wantRequests   []string
	}{
		"a release with both":   {listed: both, served: both, want: "downloads", wantRequests: []string{zst}},
		"a runner without zstd": {listed: both, served: both, env: []string{"PATH=" + pathWithoutZstd(t)}, want: "downloads", wantRequests: onlyGzip},
		"an older release":      {listed: onlyGzip, served: onlyGzip, want: "downloads", wantRequests: onlyGzip},
		"a partial mirror":      {listed: both, served: onlyGzip, want: "downloads", wantRequests: []string{zst, gz}},
		"a wrong checksum":      {listed: both, served: both, corrupt: true, want: "fails", wantRequests: []string{zst}},
	} {
		requests := make(chan string, 16)
		server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			file := path.Base(r.URL.Path)
			if file == "checksums.txt" {
				for _, archive := range c.listed {
					_, _ = fmt.Fprintf(rw, "%x  %s\n", sha256.Sum256(packed[archive]), archive)
				}
				return
			}
			requests <- file
			switch {
			case !slices.Contains(c.served, file):
				http.NotFound(rw, r)
			case c.corrupt:
				// This still unpacks, so only the checksum can refuse it.
				_, _ = rw.Write(bytes.Repeat(packed[file], 2))
			default:
				_, _ = rw.Write(packed[file])
			}
		}))
		got := w.download(append(c.env, "DIFFBOT_REPOSITORY_URL="+server.URL+"/org/diffbot", "ACTION_REF=v1.0.0")...)
		server.Close()
		close(requests)
		var asked []string
		for file := range requests {
			asked = append(asked, file)
		}
		if got != c.want || !slices.Equal(asked, c.wantRequests) {
			t.Errorf("%s: it %s after asking for %v, want that it %s after %v", name, got, asked, c.want, c.wantRequests)
		}
	}
}
