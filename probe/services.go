package probe

import (
	"strings"

	"wavegate/probe/internal/sandbox"
)

// Service is a server that a command needs. It starts afresh for each command, inside the same
// sandbox, and dies with it.
type Service struct {
	Run   string
	Ready string // succeeds once the service answers; may be empty
}

const (
	serviceFailedCode = 125
	serviceFailedLine = "wavegate: this service never became ready: "
)

// serviceScript takes a service's two commands, followed by the command that needs the service. It
// runs that command once the service is ready. A service that exits with 0 is assumed to be running
// in the background. One that fails, or isn't ready within a minute, ends the run.
const serviceScript = `
run=$1 ready=$2; shift 2
log=$(mktemp) || exit 125
{ /bin/sh -c "$run" >"$log" 2>&1 </dev/null || : >"$log.failed"; } &
deadline=$(($(date +%s) + 60))
until /bin/sh -c "$ready" >/dev/null 2>&1 </dev/null; do
	if [ -e "$log.failed" ] || [ "$(date +%s)" -ge $deadline ]; then
		tail -n 20 "$log"; rm -f "$log" "$log.failed"
		printf '` + serviceFailedLine + `%s\n' "$run"; exit 125
	fi
	sleep 0.05
done
rm -f "$log"
exec /usr/bin/env "$@"`

// withServices wraps a command line in one serviceScript for each service.
func withServices(services []Service, args []string) []string {
	var wrapped []string
	for _, service := range services {
		wrapped = append(wrapped, "/bin/sh", "-c", serviceScript, "sh", service.Run, service.Ready)
	}
	return append(wrapped, args...)
}

// failedService names the service that kept a command from starting.
func failedService(services []Service, exit sandbox.Exit) (string, bool) {
	for _, service := range services {
		if exit.Code == serviceFailedCode && strings.HasSuffix(exit.Output, serviceFailedLine+service.Run+"\n") {
			return "the service " + service.Run, true
		}
	}
	return "", false
}
