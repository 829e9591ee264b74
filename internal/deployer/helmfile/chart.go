package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

const ociScheme = "oci://"

func (d document) repository(name string) repository {
	for _, listed := range slices.Backward(d.Repositories) {
		if listed.Name == name {
			return listed
		}
	}
	return repository{}
}

// chartSource returns where a release's chart is.
func (rr releaseReader) chartSource(r spec) (deployer.Source, error) {
	prefix, chart, _ := strings.Cut(r.Chart, "/")
	listed := rr.state.repository(prefix)
	switch {
	case r.Chart == "":
		return deployer.Source{}, errors.New("it names no chart")
	case strings.HasPrefix(r.Chart, ociScheme):
		return registryChart(r.Chart, r.Version, r.PlainHTTP), nil
	case listed.URL == "":
		local, err := locate(path.Dir(rr.state.file), r.Chart)
		if err != nil || !rr.files.exists(path.Join(local, "Chart.yaml")) {
			return deployer.Source{}, errors.New("its chart is neither in one of the helmfile's repositories nor a folder with a Chart.yaml")
		}
		return deployer.Source{Path: local}, nil
	}
	version, err := rr.lockedVersion(chart, r.Version)
	if err := cmp.Or(unknownIn(listed.URL), err); err != nil {
		return deployer.Source{}, err
	}
	url := strings.TrimSuffix(listed.URL, "/")
	switch {
	case listed.OCI || strings.HasPrefix(url, ociScheme):
		address := ociScheme + strings.TrimPrefix(url, ociScheme) + "/" + chart
		return registryChart(address, version, r.PlainHTTP || listed.PlainHTTP), nil
	case !strings.HasPrefix(url, "http") || strings.ContainsAny(chart, ":@"):
		return deployer.Source{}, errors.New("diffbot does not read this form of a chart's address")
	}
	return deployer.Source{From: fetch.Ref{Kind: fetch.HelmRepository, URL: url, Chart: chart, Version: version}, Path: "."}, nil
}

// registryChart reads oci://HOST/PATH:TAG@DIGEST and VERSION@DIGEST. The version beats the tag, and the address's digest beats all.
func registryChart(address, version string, plainHTTP bool) deployer.Source {
	url, last := path.Split(address)
	last, addressDigest, _ := strings.Cut(last, "@")
	chart, tag, _ := strings.Cut(last, ":")
	version, versionDigest, _ := strings.Cut(version, "@")
	from := fetch.Ref{Kind: fetch.HelmRepository, URL: strings.TrimSuffix(url, "/"), Chart: chart, Version: cmp.Or(version, tag), PlainHTTP: plainHTTP}
	if pinned := cmp.Or(addressDigest, versionDigest); pinned != "" {
		from = fetch.Ref{Kind: fetch.OCI, URL: url + chart, Revision: pinned, PlainHTTP: plainHTTP}
	}
	return deployer.Source{From: from, Path: "."}
}

// lockFile returns the path of the file that helmfile deps writes.
func (s *state) lockFile() (string, error) {
	stem := strings.TrimSuffix(path.Base(s.file), ".gotmpl")
	stem = strings.TrimSuffix(strings.TrimSuffix(stem, ".yaml"), ".yml")
	return locate(path.Dir(s.file), cmp.Or(s.LockFile, stem+".lock"))
}

// lockedVersion returns the first version of a chart in the lock file that is in the wanted range.
// Without a lock file, the range stays.
func (rr releaseReader) lockedVersion(chart, wanted string) (string, error) {
	name, err := rr.state.lockFile()
	if err != nil || !rr.files.exists(name) {
		return wanted, err
	}
	text, err := rr.files.open(name)
	if err != nil {
		return "", err
	}
	var lock struct {
		Dependencies []struct{ Name, Version string }
	}
	if yaml.Unmarshal([]byte(text), &lock) != nil {
		return "", fmt.Errorf("%s is not valid YAML, or not in the form of a lock file", name)
	}
	allowed, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("its version is no range, so it cannot be looked up in %s", name)
	}
	for _, locked := range lock.Dependencies {
		// A chart in a registry is listed with or without its folders.
		isChart := locked.Name == chart || locked.Name == path.Base(chart)
		if version, err := semver.NewVersion(locked.Version); err == nil && isChart && allowed.Check(version) {
			return locked.Version, nil
		}
	}
	return "", fmt.Errorf("%s has no version of its chart that fits, so helmfile fails until helmfile deps is run", name)
}
