package gitops

import (
	"fmt"
	"strings"
)

// OID is a full object id, SHA-1 or SHA-256, in lower-case hex. The zero value means "none".
type OID string

// ParseOID accepts only a full id: an abbreviation can come to mean another object.
func ParseOID(hex string) (OID, error) {
	if (len(hex) != 40 && len(hex) != 64) || strings.Trim(hex, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%q is not a full object id", hex)
	}
	return OID(hex), nil
}

// Short abbreviates the id for people.
func (id OID) Short() string {
	return string(id[:min(len(id), 10)])
}

// format names the hash function that made the id.
func (id OID) format() string {
	if len(id) == 64 {
		return "sha256"
	}
	return "sha1"
}

func parseOIDs(output string) ([]OID, error) {
	var ids []OID
	for field := range strings.FieldsSeq(output) {
		id, err := ParseOID(field)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// IsCommitID reports whether a text could be a commit's id, whole or abbreviated.
func IsCommitID(text string) bool {
	return len(text) >= 7 && len(text) <= 64 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}
