package helm

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/secret"
)

// Ciphertext has digests of the values that come from a release's encrypted files. It is zero if there is no such file.
type Ciphertext struct {
	// Texts get another placeholder when they are edited. Others, which are numbers and flags, keep theirs.
	Texts, Others string
}

func ciphertextOf(r *release) Ciphertext {
	if !slices.ContainsFunc(r.Chart.Values, func(layer deployer.Values) bool { return layer.Encrypted }) {
		return Ciphertext{}
	}
	var texts, others []string
	ReplaceValues(r.values, func(_ deployer.ValuePath, value any) any {
		text, _ := value.(string)
		switch secret.CiphertextType(text) {
		case "":
		case "bool", "int", "float":
			others = append(others, text)
		default:
			texts = append(texts, text)
		}
		return nil
	})
	return Ciphertext{Texts: digestOfAll(texts), Others: digestOfAll(others)}
}

func digestOfAll(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, values)))
}
