//go:build acceptance

package escape

import "testing"

func TestAcceptanceCoverage(t *testing.T) {
	for _, c := range bruteCases {
		checkCoverage(t, c, 1000)
	}
	for _, c := range fluxCases {
		checkCoverage(t, c, 300)
	}
}
