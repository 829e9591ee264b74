package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/org/diffbot/internal/source/tree"
)

const (
	maxUnpacked = 100 << 20 // as in Helm
	maxEntries  = 20_000
	maxPath     = 1024
)

var (
	errUnpacked = fmt.Errorf("the archive unpacks to more than the limit of %d MiB", maxUnpacked>>20)
	errEntries  = fmt.Errorf("the archive holds more than the limit of %d files", maxEntries)
)

// untar unpacks the regular files of a tar archive, zipped or not. For a chart it leaves out the top folder.
func untar(data []byte, chart bool) (fs.FS, error) {
	var stream io.Reader = bytes.NewReader(data)
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		stream = unzipped
	}
	// Headers take room too, and a chain of them can be as long as any file.
	reader := tar.NewReader(io.LimitReader(stream, 2*maxUnpacked))
	files := map[string][]byte{}
	room := int64(maxUnpacked)
	for range maxEntries + 1 {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return tree.Memory(files), nil
		}
		if err != nil {
			return nil, fmt.Errorf("it is not a valid archive: %w", err)
		}
		room -= header.Size
		if room < 0 {
			return nil, errUnpacked
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		name, err := entryName(header.Name, chart)
		if err != nil {
			return nil, err
		}
		files[name] = make([]byte, header.Size)
		_, err = io.ReadFull(reader, files[name])
		if err != nil {
			return nil, fmt.Errorf("it is not a valid archive: %w", err)
		}
	}
	return nil, errEntries
}

func entryName(stored string, chart bool) (string, error) {
	name := path.Clean(strings.ReplaceAll(stored, `\`, "/"))
	if !fs.ValidPath(name) || name == "." || len(name) > maxPath {
		return "", fmt.Errorf("the archive holds the invalid path %.100q", stored)
	}
	if _, below, found := strings.Cut(name, "/"); chart && found {
		return below, nil
	}
	return name, nil
}
