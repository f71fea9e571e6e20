package lang

import "testing"

func TestOnlyPlainInstallsCanBeShared(t *testing.T) {
	for command, want := range map[string]bool{
		"npm ci": true, "npm install --no-package-lock --no-audit": true, "pnpm install --frozen-lockfile": true, "yarn": true,
		"go mod download": true, "cargo fetch --locked": true, "uv sync --locked": true,
		"python3 -m venv .venv && .venv/bin/pip install --quiet pytest -r requirements.txt -e .": true,

		"npm ci && npm run build": false, "npm ci; make": false, "npm install ./lib": false, "yarn build": false, "sh install.sh": false,
		".venv/bin/pip install -r deps.txt": false, ".venv/bin/pip install .": false, "go generate ./...": false, "npm ci\nmake": false,
	} {
		if OnlyInstalls(command) != want {
			t.Errorf("%q: want %v", command, want)
		}
	}
}

func TestAManifestMayHaveTheInstallReadTheSource(t *testing.T) {
	for manifest, want := range map[string]bool{
		`{"scripts": {"test": "vitest", "prepack": "tsc"}}`: false, `{"scripts": {"prepare": "husky"}}`: false, "pytest==8.0\n-e .\n": false,

		`{"scripts": {"prepare": "husky && tsc"}}`: true, `{"scripts": {"postinstall": "patch-package"}}`: true,
		`{"dependencies": {"lib": "file:../lib"}}`: true, "pytest\n./lib\n": true, ".[test]\n": true, "-c pins.txt\n": true, "-r dev-requirements.txt\n": false, "setup(ext_modules=[fast])": true,
	} {
		if InstallReadsSource(manifest) != want {
			t.Errorf("%q: want %v", manifest, want)
		}
	}
}
