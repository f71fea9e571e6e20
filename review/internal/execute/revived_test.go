package execute

import (
	"testing"

	"wavegate/gitops"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/policy"
)

func TestADeletedMethodIsPutBackInsideItsClass(t *testing.T) {
	const file, kept, deleted = "src/test/java/CartTest.java", "class CartTest {\n  @Test void a() {}\n", "  @Test void b() {}\n"
	d := changetest.Diff(policy.Default(), changetest.Files{file: kept + deleted + "}\n"}, changetest.Files{file: kept + "}\n"})
	var got string
	revivedFiles(d, func(_, content string) gitops.Entry {
		got = content
		return gitops.Entry{}
	})
	if want := kept + deleted + "}\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
