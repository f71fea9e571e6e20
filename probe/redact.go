package probe

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"wavegate/internal/redact"
)

const (
	// shortestSecret keeps a value such as "true" from being taken out of every log.
	shortestSecret = 6
	// shortestSecretInNames is the minimum length for redacting a value from tests' names and
	// paths. A shorter value, such as a login, may be a legitimate part of those.
	shortestSecretInNames = 12
)

// redactResults leaves tagged marks in names, which are identities, and plain ones in messages.
func redactResults(r *Results, secrets []string) {
	ofNames, ofTexts := redactor(secrets, shortestSecretInNames), redactor(secrets, shortestSecret)
	clean := func(names ...*string) {
		for _, name := range names {
			*name = redact.LikelyInName(ofNames.Replace(*name))
		}
	}
	for i := range r.Tests {
		clean(&r.Tests[i].Suite, &r.Tests[i].Name)
	}
	for i := range r.Failures {
		f := &r.Failures[i]
		clean(&f.Suite, &f.Name, &f.Path)
		f.Message = redact.Likely(redact.Untagged(ofTexts.Replace(f.Message)))
	}
}

func redactKnown(text string, secrets []string, shortest int) string {
	if len(secrets) == 0 {
		return text
	}
	return redactor(secrets, shortest).Replace(text)
}

// redactor returns a replacer that puts tagged marks for secrets: whole, line by line, as a URL's
// password, and in the encodings that tools print. It prevents accidents, but can't stop a command
// that means to leak one.
func redactor(secrets []string, shortest int) *strings.Replacer {
	var forms, pairs []string
	for _, secret := range secrets {
		parts := append(strings.Split(secret, "\n"), secret)
		if address, err := url.Parse(secret); err == nil {
			password, _ := address.User.Password()
			parts = append(parts, password)
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			if len(part) >= shortest {
				quoted, _ := json.Marshal(part)
				forms = append(append(forms, part, url.QueryEscape(part), string(quoted[1:len(quoted)-1])),
					inBase64(part)...)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, form := range forms {
		pairs = append(pairs, form, redact.Tagged(form))
	}
	return strings.NewReplacer(pairs...)
}

// inBase64 returns the forms that text takes inside a longer base64 string, at each of the three
// possible offsets. It also returns short pieces of each, because encoders wrap their lines.
func inBase64(text string) (forms []string) {
	for skip := range 3 {
		if whole := text[skip : len(text)-(len(text)-skip)%3]; len(whole) >= shortestSecret {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)))
			for piece := range slices.Chunk([]byte(whole[:len(whole)/12*12]), 12) {
				forms = append(forms, base64.StdEncoding.EncodeToString(piece))
			}
		}
	}
	return forms
}
