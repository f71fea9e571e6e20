package app

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/gitops"
)

// diagnoseApp checks the GitHub App, if any of it is configured.
func (a *App) diagnoseApp(ctx context.Context) []Diagnosis {
	g, err := a.gitHubFromEnv()
	if g.AppID == 0 && g.KeyFile == "" && g.WebhookSecret == "" && os.Getenv("WAVEGATE_APP_ID") == "" {
		return nil
	}
	var client *forge.App
	if err == nil {
		client, err = g.app()
	}
	if err != nil {
		return []Diagnosis{diagnose("key", "", err)}
	}
	registration, err := client.Registration(ctx)
	if err != nil {
		return []Diagnosis{
			{"key", Broken, err.Error(), "check that the key is this App's, and that this machine's clock is right"},
		}
	}
	key := diagnose("key", fmt.Sprintf("GitHub knows it as the App %s (%d)", registration.Slug, registration.ID), nil)
	if info, err := os.Stat(g.KeyFile); err == nil && info.Mode().Perm()&0o077 != 0 {
		key = Diagnosis{"key", Weak, "other users can read " + g.KeyFile, "chmod 600 it"}
	}

	var lacking []string
	for _, name := range slices.Sorted(maps.Keys(permissions)) {
		if has := registration.Permissions[name]; has != permissions[name] && has != "write" {
			lacking = append(lacking, name+": "+permissions[name])
		}
	}
	unheard := slices.DeleteFunc(slices.Clone(events), func(event string) bool {
		return slices.Contains(registration.Events, event)
	})
	granted := lacks("permissions", lacking)
	if len(lacking) == 0 && registration.Permissions[statusPermission] == "" {
		granted.Detail += `, unless a policy has a status entry, which needs "statuses: read"`
	}
	return []Diagnosis{key, granted, lacks("events", unheard), diagnoseDeliveries(ctx, client)}
}

func lacks(name string, missing []string) Diagnosis {
	if len(missing) == 0 {
		return diagnose(name, "all that wavegate needs", nil)
	}
	return diagnose(name, "", &gitops.InputError{
		Problem: "the App lacks " + strings.Join(missing, ", "),
		Mend:    "add them under the App's \"Permissions & events\", and accept the change on each installation",
	})
}

func diagnoseDeliveries(ctx context.Context, client *forge.App) Diagnosis {
	deliveries, err := client.RecentDeliveries(ctx)
	arrived := map[string]bool{} // a redelivery keeps its GUID
	for _, d := range deliveries {
		arrived[d.GUID] = arrived[d.GUID] || d.Status/100 == 2
	}
	lost := slices.DeleteFunc(deliveries, func(d forge.Delivery) bool { return arrived[d.GUID] })
	switch {
	case err != nil:
		return diagnose("deliveries", "", err)
	case len(arrived) == 0:
		return Diagnosis{
			"deliveries", Weak, "GitHub has sent none", "install the App on a repository, and push a branch",
		}
	case len(lost) > 0:
		return Diagnosis{
			"deliveries", Weak,
			fmt.Sprintf("%d of the last %d failed; the newest was a %s, with status %d",
				len(lost), len(arrived), lost[0].Event, lost[0].Status),
			"401 means another webhook secret; otherwise check the App's webhook URL. A running server asks for them again",
		}
	}
	return diagnose("deliveries", fmt.Sprintf("the last %d all arrived", len(arrived)), nil)
}
