package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"go.yaml.in/yaml/v3"
)

// logins finds the credentials that Helm and Docker have stored. Its errors never quote those files.
type logins struct{ off bool }

// A basicLogin is a user and password for one scheme, host and port.
type basicLogin struct {
	origin, user, password string
	// passToCharts is Helm's pass_credentials_all.
	passToCharts bool
}

// forChart returns the login for a chart's URL in the repository's index.
func (l *basicLogin) forChart(chart *url.URL) *basicLogin {
	if l == nil || !l.passToCharts {
		return l
	}
	return &basicLogin{origin: origin(chart), user: l.user, password: l.password}
}

// client returns one that sends the login, which may be nil, to its own origin only.
func (l *basicLogin) client(next http.RoundTripper) *http.Client {
	if l == nil {
		return &http.Client{Transport: next}
	}
	return &http.Client{Transport: loginTransport{*l, next}}
}

type loginTransport struct {
	login basicLogin
	next  http.RoundTripper
}

func (t loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) == t.login.origin {
		request = request.Clone(request.Context())
		request.SetBasicAuth(t.login.user, t.login.password)
	}
	return t.next.RoundTrip(request)
}

// forRepository returns the login in a Helm repository's URL, or the one that "helm repo add" stored for it, or nil.
func (l logins) forRepository(repository *url.URL) (*basicLogin, error) {
	if repository.User != nil {
		password, _ := repository.User.Password()
		return &basicLogin{origin: origin(repository), user: repository.User.Username(), password: password}, nil
	}
	if l.off {
		return nil, nil
	}
	file := helmFile("HELM_REPOSITORY_CONFIG", "repositories.yaml")
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, nil
	}
	var stored struct {
		Repositories []struct {
			URL, Username, Password string
			PassCredentialsAll      bool `yaml:"pass_credentials_all"`
		}
	}
	if yaml.Unmarshal(content, &stored) != nil {
		return nil, fmt.Errorf("%s is not a list of Helm repositories", file)
	}
	for _, entry := range stored.Repositories {
		address, err := url.Parse(strings.TrimRight(entry.URL, "/"))
		isSame := err == nil && origin(address) == origin(repository) && address.Path == repository.Path
		if isSame && entry.Username+entry.Password != "" {
			return &basicLogin{origin(address), entry.Username, entry.Password, entry.PassCredentialsAll}, nil
		}
	}
	return nil, nil
}

// forRegistry returns Helm's login for a registry, or else Docker's, or else [authn.Anonymous].
func (l logins) forRegistry(ctx context.Context, repository name.Repository) (authn.Authenticator, error) {
	if l.off {
		return authn.Anonymous, nil
	}
	login, err := storedRegistryLogin(ctx, repository)
	if err == nil && login == authn.Anonymous && repository.RegistryStr() == dockerHubAPI {
		hub, _ := name.NewRegistry(name.DefaultRegistry) // The name is valid.
		return storedRegistryLogin(ctx, hub.Repo(repository.RepositoryStr()))
	}
	return login, err
}

// dockerHubAPI is the host in the URLs of Docker Hub's charts. Its login is stored under Docker Hub's own name.
const dockerHubAPI = "registry-1.docker.io"

func storedRegistryLogin(ctx context.Context, repository name.Repository) (authn.Authenticator, error) {
	login, err := helmRegistryLogin(repository.RegistryStr())
	if err != nil || login != (authn.AuthConfig{}) {
		return authn.FromConfig(login), err
	}
	docker, err := authn.Resolve(ctx, authn.DefaultKeychain, repository)
	if err != nil {
		return nil, errors.New("the login in Docker's configuration cannot be read")
	}
	return docker, nil
}

func helmRegistryLogin(host string) (authn.AuthConfig, error) {
	path := helmFile("HELM_REGISTRY_CONFIG", "registry/config.json")
	unreadable := fmt.Errorf("the login in %s cannot be read", path)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return authn.AuthConfig{}, nil
	}
	if err != nil {
		return authn.AuthConfig{}, unreadable
	}
	defer func() { _ = file.Close() }()
	stored, err := config.LoadFromReader(file)
	if err != nil {
		return authn.AuthConfig{}, unreadable
	}
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	login, err := stored.GetAuthConfig(host)
	if err != nil {
		return authn.AuthConfig{}, unreadable
	}
	return authn.AuthConfig{
		Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken,
	}, nil
}

// helmFile returns the path of one of Helm's configuration files, which a variable may name.
func helmFile(variable, file string) string {
	home, _ := os.UserHomeDir()
	parent := filepath.Join("/", home, ".config")
	if runtime.GOOS == "darwin" {
		parent = filepath.Join("/", home, "Library", "Preferences")
	}
	dir := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), parent), "helm"))
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, file))
}
