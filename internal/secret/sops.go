package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

const sopsPrefix = "ENC[AES256_GCM,"

var ciphertext = regexp.MustCompile(`^` + regexp.QuoteMeta(sopsPrefix) + `.*type:(\w+)\]\s*$`)

// IsCiphertext reports whether SOPS encrypted a value as a whole, where [Encrypted] also finds a part.
func IsCiphertext(value string) bool { return strings.HasPrefix(value, sopsPrefix) }

// AsCiphertext returns an encrypted value that stands for a whole SOPS file, and changes when that does.
func AsCiphertext(file []byte) string {
	return fmt.Sprintf("%sdata:%x,type:str]", sopsPrefix, sha256.Sum256(file))
}

// CiphertextType returns the type that SOPS noted for an encrypted value, such as "int", or "" for any other text.
func CiphertextType(value string) string {
	if match := ciphertext.FindStringSubmatch(value); match != nil {
		return match[1]
	}
	return ""
}

// Encrypted reports whether a value holds SOPS ciphertext, plainly or, as in a generated Secret, in base64.
func Encrypted(value string) bool {
	if strings.Contains(value, sopsPrefix) {
		return true
	}
	if len(value) < len(sopsPrefix) {
		return false
	}
	decoded, err := base64.StdEncoding.DecodeString(value)
	return err == nil && strings.Contains(string(decoded), sopsPrefix)
}

// Unwrap gives a SOPS manifest, in place, the shape that it has once decrypted:
// no sops block, and base64 under a Secret's data. The ciphertext stands in for the values.
func Unwrap(fields map[string]any) {
	if block, _ := fields["sops"].(map[string]any); block["mac"] == nil {
		return
	}
	delete(fields, "sops")
	if data, _ := fields["data"].(map[string]any); isSecret(fields) {
		for key, value := range data {
			if text, _ := value.(string); IsCiphertext(text) {
				data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			}
		}
	}
}
