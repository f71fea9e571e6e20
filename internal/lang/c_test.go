package lang

import (
	"slices"
	"strings"
	"testing"
)

func TestCTests(t *testing.T) {
	wantTests(t, "cart_test.c", `static void test_promised(void);
void setUp(void) { assert(ready); }
static void reset(void) {}
static void adds_up(void)
{
#ifdef WIDE
    total('}');
#endif
}
void test_rounds(void **state) {}
static void takes_off() { assert(total(1) == 2); }
int main(void) {
    RUN_TEST(adds_up);
}
`, "adds_up 4+6", "test_rounds 10+1", "takes_off 11+1")
	wantTests(t, "cart_test.cpp", `TEST_F(Cart,
       DISABLED_AddsUp) {
  total(1'000); log(R"x(")}
TEST(Cart, Quoted) {})x"); total(2'000);
}
TEST_CASE("takes \"ten\" off", "[cart]") {}
SCENARIO("a full cart") {}
BOOST_FIXTURE_TEST_CASE(rounds, Shop) {}
`, "Cart.AddsUp 1+5", `takes "ten" off 6+1`, "Scenario: a full cart 7+1", "rounds 8+1")
}

func TestCDeclarations(t *testing.T) {
	const source = "#define MOST 3\nstruct line {\nstatic const char *name_of(int a)\n{\n  return find(a);\n}\nAPI(line *) first_line(void);\nint Cart::total() const {\n"
	if got := (Source{"cart.cc", source}).Declared(); !slices.Equal(got, []string{"MOST", "line", "name_of", "first_line", "total"}) {
		t.Error(got)
	}
}

func TestCAssertions(t *testing.T) {
	wantStrengths(t, "cart_test.cc", "TEST(Cart, Total) {\n  %s\n}\n", map[string]Strength{
		"total(1);": ChecksNothing, "TEST_ASSERT_NOT_NULL(first(1));": ChecksSuccess, "ASSERT_NE(first(1), nullptr);": ChecksSuccess,
		"EXPECT_TRUE(true);": ChecksSuccess, "EXPECT_EQ(total(1), 2);": ChecksValue, "REQUIRE(total(1) == 2);": ChecksValue,
		"assert(total(1) == 2);": ChecksValue, "TEST_ASSERT_NULL(first(0));": ChecksValue,
	})
}

func TestCSkips(t *testing.T) {
	wantSkips(t, "cart_test.cc",
		[]string{"GTEST_SKIP();", "TEST(Cart, DISABLED_Adds) {", `TEST_IGNORE_MESSAGE("later");`, "#if 0", "skip();"},
		[]string{"skip_spaces(text);", "/* GTEST_SKIP(); */"})
}

func TestCMutants(t *testing.T) {
	wantMutants(t, "cart.c", "static size_t total(line *all)\n{\n  if (all)\n  {\n    all->seen = yes;\n  }\n  return price * count;\n}\n"+
		"int *sizes(void) {\n  return all;\n}\nAPI(cart_bool) is_full(void) {\n  return full;\n}\n",
		"return (price * count) + 1;", "return !(full);", "if (!(all))", "return price + count;", ";")
}

func TestAProgramIsKnownByItsFile(t *testing.T) {
	for reported, want := range map[string]bool{"cart_test": true, "cart": true, "test-Cart": true, "carts": false, "test": false, "cart > adds": false} {
		if IsProgram(reported, "tests/cart_test.c") != want || IsProgram(reported, "tests/cart_test.go") {
			t.Errorf("%s: want %t", reported, want)
		}
	}
}

func TestCTestSelectsWithoutAShellsCharacters(t *testing.T) {
	got := strings.Join(ctest.SelectAll([]string{"tests/test_cart.c"}, []string{"Cart.Adds", "isn't $(x)"}), " ")
	if want := "-- ARGS=-V -R 'cart|Cart.Adds|isn.t...x.'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := strings.Join(ctest.SelectAll([]string{"tests.c"}, nil), " "); got != "-- ARGS=-V" {
		t.Errorf("a file that is named for nothing: %q", got)
	}
}

func TestDetectCMake(t *testing.T) {
	const options = "project(a)\noption(A_BUILD_TESTS \"\" OFF)\noption(FUZZ_TESTS \"\" OFF)\noption(ENABLE_TESTING \"\" ON)\n"
	found := wantDetected(t, "CMake: cmake --build _build && ctest --test-dir _build -V", map[string]string{
		"CMakeLists.txt": options, "tests/CMakeLists.txt": "project(b)\nenable_testing()\n", "Makefile": "test:\n", "build/release.sh": "",
	})
	if got := found.Setup[0].Run; got != "cmake -S . -B _build -DA_BUILD_TESTS=ON" {
		t.Error(got)
	}
	wantDetected(t, "Make: make test", map[string]string{"CMakeLists.txt": options, "Makefile": "test:\n"})
}

func TestCMakeDependencies(t *testing.T) {
	got, ok := Source{"a/CMakeLists.txt", "find_package(ZLIB REQUIRED)\n# find_package(Old)\nFetchContent_Declare(\n  fmt\n  URL x)\n"}.Dependencies()
	if !ok || !slices.Equal(got, []Dependency{{Name: "ZLIB"}, {Name: "fmt"}}) {
		t.Error(got, ok)
	}
}
