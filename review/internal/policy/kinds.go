package policy

import (
	"path"
	"slices"
	"strings"
)

var (
	defaultTestFiles = Globs{
		"**/*_test.*", "**/*.{test,spec}.*", "**/test_*.{py,sh}", "**/*_spec.rb", "**/conftest.py", "**/{test,tests}.{py,js,mjs,ts,rs}", "**/*.test-d.ts",
		"**/{test,tests,testdata,testutil,testutils,testhelper,testhelpers,__tests__,__snapshots__,__mocks__}/**", "**/spec/**/*.rb",
	}
	defaultTestCommands = []string{
		"go test", "cargo test", "pytest", "python -m pytest", "python3 -m pytest", "python -m unittest", "python3 -m unittest", "uv run pytest",
		"node --test", "npm test", "npm run test", "pnpm test", "yarn test", "npx vitest", "npx jest", "npx mocha", "make test",
	}
	defaultUserFacing = Globs{"**/*.{html,css,scss,jsx,tsx,vue,svelte,tmpl,po}", "**/{locales,i18n,templates}/**"}

	lockfiles = withClues(
		"**/{go.sum,go.work.sum,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,packages.lock.json,gradle.lockfile}", "**/*.lock",
	)
	manifests = withClues(
		"**/{go.mod,go.work,package.json,pnpm-workspace.yaml,pyproject.toml,setup.py,setup.cfg,Pipfile,Cargo.toml,Gemfile,pom.xml,composer.json}",
		"**/requirements*.txt", "**/requirements/*.txt", "**/build.gradle*",
	)
	runnerFiles = withClues(
		"**/{Makefile,makefile,GNUmakefile,justfile,Justfile,Taskfile.yml,Rakefile,noxfile.py,conftest.py,pytest.ini,.pytest.ini,tox.ini,.rspec}", "**/*.mk",
		"**/{jest,vitest,vite,ava,karma,eslint}.{config,conf,workspace,setup}.*", "**/.{mocharc,eslintrc,golangci}*", "**/{.flake8,ruff.toml,mypy.ini}", "**/.cargo/config*",
	)
	vendored = withClues("**/{vendor,node_modules,third_party,dist}/**", "**/*.{min.js,pb.go}")
	docs     = Globs{"**/*.{md,markdown,rst,adoc,txt,png,jpg,jpeg,gif,svg}", "**/{LICENSE,LICENCE,NOTICE,AUTHORS,CHANGELOG,CHANGES,README,COPYING}"}

	configExtensions = strings.Fields(".yml .yaml .toml .json .jsonc .ini .cfg .conf .xml .properties .env")
	codeExtensions   = strings.Fields(".go .py .js .mjs .cjs .jsx .ts .mts .cts .tsx .rs .c .h .cc .cpp .hpp .java .kt .scala .cs .swift .rb .php .sh .bash .lua .pl .dart .ex .zig .vue .svelte")
)

// IsLockfile reports whether a package manager writes the file.
func IsLockfile(file string) bool { return lockfiles.Match(file) }

// IsManifest reports whether the file says which dependencies to install. Lockfiles do.
func IsManifest(file string) bool { return manifests.Match(file) || IsLockfile(file) }

// IsRunnerFile reports whether the file is of a kind that decides what a check runs.
func IsRunnerFile(file string) bool { return runnerFiles.Match(file) }

// IsCode reports whether the file is in a programming language.
func IsCode(file string) bool { return slices.Contains(codeExtensions, path.Ext(file)) }

// IsDocs reports whether the file is written for people to read.
func IsDocs(file string) bool { return docs.Match(file) && !IsManifest(file) }

// IsDocsOrConfig reports whether the file is of a kind that tests don't exercise.
func IsDocsOrConfig(file string) bool {
	return IsDocs(file) || IsManifest(file) || IsRunnerFile(file) ||
		(!IsCode(file) && (strings.HasPrefix(path.Base(file), ".") || slices.Contains(configExtensions, path.Ext(file)) || path.Base(file) == "CODEOWNERS"))
}

// IsVendored reports whether the file is a copy of somebody else's code, or built from the project's.
func IsVendored(file string) bool { return vendored.Match(file) }
