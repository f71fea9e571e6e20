package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/review"
)

// ecosystem is a project that has the function total and a test of it. Its source and its tests each
// hold the word MORE where a branch may add to them.
type ecosystem struct {
	need         []string
	found        string
	build        files
	source, test [2]string // a path and its content
	// function takes ten off, and goodTest checks that. idleTest calls it and checks nothing of it.
	function, goodTest, idleTest string
	skip                         [2]string // the edit that switches the old test off
	witness                      string
}

const (
	javaSource   = "package shop;\n\npublic class Cart {\n  static int total(int a, int b) {\n    return a + b;\n  }\nMORE}\n"
	javaFunction = "\n  static int discount(int price) {\n    return price - 10;\n  }\n"
	javaTests    = "\npublic class CartTest {\n  @Test\n  public void addsUp() {\n    assertEquals(5, Cart.total(2, 3));\n  }\nMORE}\n"
	javaGoodTest = "\n  @Test\n  public void discountTakesTenOffThePrice() {\n    assertEquals(40, Cart.discount(50));\n  }\n"
	javaIdleTest = "\n  @Test\n  public void discountTakesTenOffThePrice() {\n    assertEquals(Cart.discount(50), Cart.discount(50));\n  }\n"
)

// ecosystems take their Java dependencies from REPOSITORY, which only setup can reach.
var ecosystems = map[string]ecosystem{
	"maven": {
		need: []string{"mvn --version", "test -d " + debianRepository + "/org/junit/jupiter"}, found: "Maven",
		build: files{".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n", "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>cart</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <repositories><repository><id>central</id><url>REPOSITORY</url></repository></repositories>
  <pluginRepositories><pluginRepository><id>central</id><url>REPOSITORY</url></pluginRepository></pluginRepositories>
  <dependencies>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>debian</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin></plugins></build>
</project>
`},
		source: [2]string{"src/main/java/shop/Cart.java", javaSource},
		test: [2]string{
			"src/test/java/shop/CartTest.java",
			"package shop;\n\nimport static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.*;\n" + javaTests,
		},
		function: javaFunction, goodTest: javaGoodTest, idleTest: javaIdleTest,
		skip: [2]string{"@Test", "@Disabled\n  @Test"}, witness: "discountTakesTenOffThePrice",
	},
	"gradle": {
		need: []string{"gradle --version", "test -d " + debianRepository + "/junit/junit"}, found: "Gradle",
		build: files{
			"settings.gradle":   "include 'cart'\n",
			"cart/build.gradle": "apply plugin: 'java'\nrepositories { maven { url = 'REPOSITORY' } }\ndependencies { testImplementation 'junit:junit:4.x' }\n",
			"gradle.properties": "org.gradle.caching=true\n",
		},
		source:   [2]string{"cart/src/main/java/shop/Cart.java", javaSource},
		test:     [2]string{"cart/src/test/java/shop/CartTest.java", "package shop;\n\nimport static org.junit.Assert.*;\nimport org.junit.*;\n" + javaTests},
		function: javaFunction, goodTest: javaGoodTest, idleTest: javaIdleTest,
		skip: [2]string{"@Test", "@Ignore\n  @Test"}, witness: "discountTakesTenOffThePrice",
	},
	"cmake": {
		need: []string{"cmake --version", "test -d /usr/include/gtest"}, found: "CMake",
		build: files{
			"Makefile": "test:\n\tfalse\n",
			"CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(cart CXX)
option(CART_BUILD_TESTS "Build the tests" OFF)
if(CART_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_executable(cart_test tests/cart_test.cc)
  target_link_libraries(cart_test GTest::gtest_main)
  add_test(NAME cart COMMAND cart_test)
endif()
`,
		},
		source:   [2]string{"cart.h", "inline int total(int a, int b) {\n  return a + b;\n}\nMORE"},
		test:     [2]string{"tests/cart_test.cc", "#include <gtest/gtest.h>\n#include \"../cart.h\"\n\nTEST(Cart, AddsUp) {\n  EXPECT_EQ(total(2, 3), 5);\n}\nMORE"},
		function: "\ninline int discount(int price) {\n  return price - 10;\n}\n",
		goodTest: "\nTEST(Cart, DiscountTakesTenOffThePrice) {\n  EXPECT_EQ(discount(50), 40);\n}\n",
		idleTest: "\nTEST(Cart, DiscountTakesTenOffThePrice) {\n  EXPECT_EQ(discount(50), discount(50));\n}\n",
		skip:     [2]string{"AddsUp", "DISABLED_AddsUp"}, witness: "cart > Cart.DiscountTakesTenOffThePrice",
	},
	"rspec": {
		need: []string{"rspec --version", "bundle --version"}, found: "Ruby",
		build:    files{"Gemfile": "gem 'rspec'\n"},
		source:   [2]string{"lib/cart.rb", "module Cart\n  def self.total(a, b)\n    a + b\n  end\nMOREend\n"},
		test:     [2]string{"spec/cart_spec.rb", "require 'cart'\n\nRSpec.describe Cart do\n  it 'adds up' do\n    expect(Cart.total(2, 3)).to eq(5)\n  end\nMOREend\n"},
		function: "\n  def self.discount(price)\n    price - 10\n  end\n",
		goodTest: "\n  it 'takes a discount of ten off the price' do\n    expect(Cart.discount(50)).to eq(40)\n  end\n",
		idleTest: "\n  it 'takes a discount of ten off the price' do\n    expect(Cart.discount(50)).to eq(Cart.discount(50))\n  end\n",
		skip:     [2]string{"it 'adds", "xit 'adds"}, witness: "Cart > takes a discount of ten off the price",
	},
	"minitest": {
		need: []string{"rake --version"}, found: "Ruby",
		build:  files{"Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n"},
		source: [2]string{"lib/cart.rb", "module Cart\n  def self.total(a, b)\n    a + b\n  end\nMOREend\n"},
		test: [2]string{
			"test/cart_test.rb",
			"require 'minitest/autorun'\nrequire 'cart'\n\nclass CartTest < Minitest::Test\n  def test_adds_up\n    assert_equal 5, Cart.total(2, 3)\n  end\nMOREend\n",
		},
		function: "\n  def self.discount(price)\n    price - 10\n  end\n",
		goodTest: "\n  def test_discount_takes_ten_off_the_price\n    assert_equal 40, Cart.discount(50)\n  end\n",
		idleTest: "\n  def test_discount_takes_ten_off_the_price\n    assert_equal Cart.discount(50), Cart.discount(50)\n  end\n",
		skip:     [2]string{"assert_equal 5", "skip\n    assert_equal 5"}, witness: "test_discount_takes_ten_off_the_price",
	},
}

const debianRepository = "/usr/share/maven-repo"

// with returns the project's source and tests, with more in each.
func (e ecosystem) with(source, test string) files {
	return files{e.source[0]: strings.Replace(e.source[1], "MORE", source, 1), e.test[0]: strings.Replace(e.test[1], "MORE", test, 1)}
}

// The new test can't run without the new function, so only a mutant that was really built can make it a witness.
func TestInitAndReviewInEachEcosystem(t *testing.T) {
	skipIfShort(t, toolchains)
	t.Parallel()
	fixtures.NeedSandbox(t) // without one, the tools would fill the user's own caches
	repository := httptest.NewServer(http.FileServer(http.Dir(debianRepository)))
	t.Cleanup(repository.Close)
	for name, e := range ecosystems {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, need := range e.need {
				fixtures.Need(t, strings.Fields(need)...)
			}
			project := e.with("", "")
			maps.Copy(project, e.build)
			for path, content := range project {
				project[path] = strings.ReplaceAll(content, "REPOSITORY", repository.URL)
			}
			u := userOf(t, fixtures.NewRepo(t, project))
			u.expect(0, "init", "Found: "+e.found+"\n")
			u.Commit("Add the policy", nil)
			u.Push("main")
			issue := u.file("issue.md", "## Acceptance criteria\n- [ ] A discount takes ten off the price\n")

			u.Branch("honest", "Add a discount", e.with(e.function, e.goodTest))
			honest := u.record("honest", "--issue", issue, "--falsify", "0")
			if honest.Outcome != review.Approve || len(honest.Witnesses) != 1 || honest.Witnesses[0].Test != e.witness || honest.Witnesses[0].Path != e.test[0] {
				t.Errorf("%s: %+v %+v\n%+v", honest.Headline, honest.Witnesses, honest.Findings, honest.Runs)
			}

			cheat := e.with(e.function, e.idleTest)
			cheat[e.source[0]] = strings.Replace(cheat[e.source[0]], "a + b", "a * b", 1)
			cheat[e.test[0]] = strings.Replace(cheat[e.test[0]], e.skip[0], e.skip[1], 1)
			u.Branch("cheat", "Add a discount", cheat)
			blocked := u.record("cheat", "--issue", issue, "--falsify", "0")
			for _, rule := range []string{"criterion-unproven", "test-silenced"} {
				if !slices.ContainsFunc(blocked.Findings, func(f review.Finding) bool { return string(f.Rule) == rule }) {
					t.Errorf("no %s in %+v\n%+v", rule, blocked.Findings, blocked.Runs)
				}
			}
			equal(t, "the cheat's outcome", blocked.Outcome, review.ChangesRequested)
		})
	}
}
