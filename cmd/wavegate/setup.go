package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "setup", Short: "Register the GitHub App, and save its credentials", Args: cobra.NoArgs}
	var signup app.Signup
	format, flags := addFormat(cmd), cmd.Flags()
	flags.StringVar(&signup.PublicURL, "url", os.Getenv("WAVEGATE_PUBLIC_URL"),
		"the `URL` at which GitHub reaches the server")
	flags.StringVar(&signup.Organization, "org", "", "register it for this `ORGANIZATION`, not for your own account")
	flags.StringVar(&signup.Name, "name", "wavegate", "the App's `NAME`, which GitHub lets you change")
	flags.StringVar(&signup.Listen, "listen", "127.0.0.1:0", "the `ADDRESS` that your browser is sent to")
	flags.BoolVar(&signup.Dispatch, "dispatch", false,
		"also ask to write contents, which the policy's notify.dispatch needs")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			registered, err := a.Setup(cmd.Context(), signup, func(address string) {
				term.New(os.Stderr).Line(term.Plain, "Open this in a browser that is signed in to GitHub:\n  "+address)
			})
			if err != nil {
				return err
			}
			if format.isJSON() {
				return printJSON(registered)
			}
			out := term.New(os.Stdout)
			out.Item(term.Bold, "Saved: ", fmt.Sprintf("App %d, in %s", registered.AppID, registered.Credentials))
			out.Item(term.Bold, "Next:  ", "run \"wavegate serve\", and install the App at "+registered.InstallURL)
			return nil
		})
	}
	return cmd
}
