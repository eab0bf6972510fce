package command

import (
	"strings"
	"testing"

	"github.com/riposte-irs/riposte/plugins/internal/custom"
	"github.com/riposte-irs/riposte/sdk"
)

// Whatever an attacker gets into a value, it becomes no option and brings no line break.
func FuzzTemplate(f *testing.F) {
	for _, argument := range []string{"{v}", "--user={v}", "/srv/{v}", "{{v}", "{empty}{v}", "{{{v}"} {
		f.Add(argument, "-rf")
	}
	params := []sdk.Param{{Name: "v", Type: sdk.String}, {Name: "empty", Type: sdk.String}}
	f.Fuzz(func(t *testing.T, argument, value string) {
		filled, err := template{"/bin/true", custom.Scalar(argument)}.fill(params, sdk.Args{"v": value})
		if err != nil {
			return
		}
		if got := filled[1]; strings.HasPrefix(got, "-") && argument[0] != '-' || strings.Count(got, "\n") > strings.Count(argument, "\n") {
			t.Fatalf("%q", got)
		}
	})
}
