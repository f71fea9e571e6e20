package lang

import (
	"slices"
	"strings"
	"testing"
)

func TestJavaTests(t *testing.T) {
	const source = `class CartTest {
  @BeforeTest
  void setUp() {}
  @Test
  @DisplayName("Adds \"up\"")
  void adds()
  {
    String s = """
}
      @Test void quoted() {}
      """;
  }
  // @Test void gone() {}
  @ParameterizedTest
  @CsvSource({
    "1, 2",
  })
  public void rows(@Converted({1}) int a, int b) throws Exception { check(a, b); }
  void helper() {}
  @Test abstract void promised();
  public void testOld() {
  }
}
`
	wantTests(t, "CartTest.java", source, "adds 4+9", "rows 14+5", "testOld 21+2")
	adds := Source{"CartTest.java", source}.Tests()[0]
	if !adds.Is(`Adds "up"`) || !adds.Is("adds[2]") || adds.Is("Adds") {
		t.Errorf("mistakes who %v is", adds.Names())
	}
}

func TestJavaDeclarations(t *testing.T) {
	const source = "public final class Cart {\n  static final int MOST = 3;\n  public static <T> Map<String, List<T>> group(T a) {\n" +
		"    return make(a);\n    throw new Full(a);\n  }\n  Line[] lines() {\n    Line first = next(1);\n  }\n}\n"
	if got := (Source{"Cart.java", source}).Declared(); !slices.Equal(got, []string{"Cart", "MOST", "group", "lines"}) {
		t.Error(got)
	}
}

func TestJavaAssertions(t *testing.T) {
	wantStrengths(t, "CartTest.java", "@Test\nvoid testTotal() {\n  %s\n}\n", map[string]Strength{
		"total(1);": ChecksNothing, "assertDoesNotThrow(() -> total(1));": ChecksSuccess, "assertTrue(true);": ChecksSuccess,
		"assertNotNull(total(1));": ChecksExistence, "assertThat(total(1)).isNotNull();": ChecksExistence,
		"assertThat(total(1), is(notNullValue()));": ChecksExistence, "assertEquals(2, total(1));": ChecksValue,
		"assertThat(total(1)).isNotNull().isEqualTo(2);": ChecksValue, "try { total(-1); fail(); } catch (Full e) {}": ChecksValue,
	})
	if got := (Source{"A.java", "@Test(expected = Full.class)\npublic void overflows() {\n  total(-1);\n}\n"}).Tests()[0].Strength("A.java"); got != ChecksValue {
		t.Errorf("an expected exception has the strength %d", got)
	}
}

func TestJavaSkips(t *testing.T) {
	wantSkips(t, "CartTest.java",
		[]string{`@Disabled("slow")`, "@Ignore", "@EnabledOnOs(WINDOWS)", "assumeTrue(false);", "@Test(enabled = false)"},
		[]string{"stream.skip(2);", "// @Disabled", "@Test"})
}

func TestJavaMutants(t *testing.T) {
	wantMutants(t, "Cart.java", "public static int total(List<Line> all) {\n  return sum(all);\n}\nboolean isFull()\n{\n  return full;\n}\n"+
		"String name() {\n  if (isFull())\n    log(name);\n  return name;\n}\nint[] sizes() {\n  return sizes;\n}\n",
		"return (sum(all)) + 1;", "return !(full);", `return "x" + (name);`, "if (!(isFull()))", ";")
}

func TestJavaBuildsSelectTests(t *testing.T) {
	files := []string{"src/test/java/a/CartTest.java", "shop/api/src/test/java/TaxTest.java"}
	for command, want := range map[string]string{
		"./mvnw test": "-Dtest=CartTest,CartTest$*,TaxTest,TaxTest$*",
		"./gradlew":   ":test --tests *CartTest* :shop:api:test --tests *TaxTest*",
	} {
		runner := RunnersFor(command, files[0])[0]
		if got := strings.Join(runner.SelectAll(files, nil), " "); !strings.HasSuffix(got, " "+want) || ReportsOf(strings.Fields(command)) != runner.Reports {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	exists := func(file string) bool { return file == "shop/pom.xml" || file == "shop/api/pom.xml" }
	if dir, _ := maven.Dir(files[1], exists); dir != "shop" {
		t.Errorf("Maven runs in %q", dir)
	}
	if _, ok := gradle.Dir(files[1], exists); ok {
		t.Error("Gradle runs without a build script")
	}
}

func TestDetectJava(t *testing.T) {
	wantDetected(t, "Maven: mvn test -B -o --fail-at-end", map[string]string{"pom.xml": "", "build.gradle": "", "a/pom.xml": "", "a/src/test/java/A.java": ""})
	wantDetected(t, "Maven: ./mvnw test -B -o --fail-at-end", map[string]string{"pom.xml": "", "mvnw": "", "src/test/java/A.java": ""})
	wantDetected(t, "Gradle in api: ./gradlew test --no-daemon --offline --continue", map[string]string{
		"api/settings.gradle.kts": "", "api/gradlew": "", "api/a/build.gradle.kts": "", "api/a/src/test/kotlin/A.kt": "", "android/build.gradle": "",
	})
}
