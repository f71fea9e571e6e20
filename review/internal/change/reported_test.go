package change_test

import (
	"fmt"
	"testing"

	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/policy"
)

func TestReportedTestsAreFoundWhereRunnersNameNoFile(t *testing.T) {
	const java = "class A {\n  @Test\n  @DisplayName(\"Adds up\")\n  void adds() {\n    check();\n  }\n}\n"
	const old = "void test_old(void) {\n  assert(a);\n}\n"
	d := changetest.Diff(policy.Default(), files{"tests/cart_test.c": old}, files{
		"api/src/test/java/a/CartTest.java": java, "api/src/test/java/b/CartTest.java": java,
		"tests/cart_test.c": old + "void test_new(void) {\n  assert(b);\n}\n",
	})
	catalog := change.NewCatalog(d, d.NewSuite(files{"tests/other.c": "void cart(void) {\n  assert(c);\n}\n"}))
	for _, c := range []struct {
		reported probe.Failure
		want     string
	}{
		{probe.Failure{Suite: "b.CartTest$Deep", Name: "adds[2]"}, "api/src/test/java/b/CartTest.java adds true"},
		{probe.Failure{Suite: "b.CartTest", Name: "Adds up"}, "api/src/test/java/b/CartTest.java adds true"},
		{probe.Failure{Suite: "a.CartTest", Name: "[1] 2, 3", Path: "a/CartTest.java", Line: 5}, "api/src/test/java/a/CartTest.java adds true"},
		{probe.Failure{Name: "cart"}, "tests/cart_test.c test_new true"},
		{probe.Failure{Name: "cart", Path: "tests/cart_test.c", Line: 2}, "tests/cart_test.c test_old false"},
	} {
		found := catalog.Find(c.reported, ".")
		if got := fmt.Sprint(found.Path, " ", found.Name, " ", found.IsTouched); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.reported, got, c.want)
		}
	}
}
