// Package keyed gives random numbers that are looked up by position, not drawn in
// turn, so that two runs which differ in one event still meet the same noise.
package keyed

// Draw is the nth number of the SplitMix64 sequence that starts at key (Steele,
// Lea and Flood 2014). A draw can be the key of further draws.
func Draw(key, n uint64) uint64 {
	x := key + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Uniform is the same draw as a number from 0 up to 1.
func Uniform(key, n uint64) float64 { return float64(int64(Draw(key, n)>>11)) * 0x1p-53 }
