version: 1

env:
  # Inside a review, a test whose tool is missing may skip. The workflow runs them all.
  CI: ""

setup:
  - go mod download

verify:
  - name: format
    run: test -z "$(gofmt -l .)"
    first: true
  - name: types
    run: go vet ./...
    first: true
  - name: tests
    run: go test -json -timeout=60m ./...
    results: go-json
    timeout: 65m

tests:
  files: ["**/*_test.go", "**/testdata/**"]
  commands: ["go test"]

protected: [".github/**", ".ci/**", ".golangci.yml", "action.yml"]
public_api: ["review/record.go", "review/verdict.schema.json"]
