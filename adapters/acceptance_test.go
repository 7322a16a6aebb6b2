//go:build acceptance

package adapters

import "testing"

func TestAcceptanceJulia(t *testing.T) {
	testStarter(t, "julia")
	testAdapter(t, "julia")
}
