package model

import (
	"strings"
	"testing"
)

func TestACommandGetsNoneOfTheServersSecrets(t *testing.T) {
	for name := range strings.FieldsSeq("WEBHOOK_SECRET PRIVATE_KEY_FILE CLIENT_SECRET GRANTS_FILE DATABASE_URL JUDGE_KEY") {
		t.Setenv("WAVEGATE_"+name, "planted")
	}
	reply, err := Command(`echo "{\"found\": $(env | grep -c '^WAVEGATE.*planted')}"`).Ask(t.Context(), nil, 0)
	if err != nil || !strings.Contains(reply.Text, `"found": 0`) {
		t.Errorf("got %q, %v", reply.Text, err)
	}
}
