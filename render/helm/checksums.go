package helm

import (
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// checksums maps each checksum that the templates took to the text that it was taken of.
// A short password can be found from its checksum, so that is as secret as the password.
type checksums map[string]string

// functions returns sprig's checksum functions, which here also record what they are given.
func (c checksums) functions() template.FuncMap {
	all, recording := sprig.TxtFuncMap(), template.FuncMap{}
	for _, name := range []string{"sha1sum", "sha256sum", "sha512sum", "adler32sum"} {
		sum := all[name].(func(string) string)
		recording[name] = func(text string) string {
			checksum := sum(text)
			c[checksum] = text
			return checksum
		}
	}
	return recording
}

// ofSecrets returns the checksums of texts that hold a secret, or another such checksum.
func (c checksums) ofSecrets(holdsSecret func(string) bool) []string {
	var found []string
	for checksum, text := range c {
		if holdsSecret(text) {
			found = append(found, checksum)
		}
	}
	for i := 0; i < len(found); i++ {
		for checksum, text := range c {
			if !slices.Contains(found, checksum) && holdsChecksum(text, found[i:i+1]) {
				found = append(found, checksum)
			}
		}
	}
	return found
}

var hexRun = regexp.MustCompile(`[\da-f]{6,}`)

// holdsChecksum also finds one that a template has cut short.
func holdsChecksum(text string, sums []string) bool {
	return slices.ContainsFunc(hexRun.FindAllString(text, -1), func(run string) bool {
		return slices.ContainsFunc(sums, func(sum string) bool { return strings.Contains(sum, run) || strings.Contains(run, sum) })
	})
}

// hide adds to the objects' SecretFields those with a checksum of a value that a report hides.
func (c checksums) hide(objects []chartObject, values map[string]any, decrypted Decrypted) {
	if len(c) == 0 {
		return
	}
	hidden := slices.Concat(secret.Named(values), decrypted.textsIn(values))
	names := map[string]bool{}
	for _, o := range objects {
		names[o.GetName()] = true
		if o.ID().GroupKind == manifest.Secret {
			data := []any{o.Object.Object["data"], o.Object.Object["stringData"]}
			manifest.EachString(data, func(text string) { hidden = append(hidden, text) })
		}
	}
	sums := c.ofSecrets(secret.Finder(hidden))
	if len(sums) == 0 {
		return
	}
	for _, o := range objects {
		fields := fieldsWhere(o, func(text string) bool { return !names[text] && holdsChecksum(text, sums) })
		for _, field := range pathStrings(outsideSecretData(o, fields)) {
			if !slices.Contains(o.SecretFields, field) {
				o.SecretFields = append(o.SecretFields, field)
			}
		}
	}
}
