// Package lanes stands in for Go's simd package in builds that lack it. Its
// types have the same names and methods, and hold one number each.
//
// A kernel is written once, in a file that imports "simd" and begins with
//
//	//go:build goexperiment.simd && go1.27
//
// "go generate ./internal/lanes" gives every such file in the module a twin,
// NAME_onelane.go, with the opposite constraint and this package in place of
// simd. A test fails while any twin is out of date. Add methods here as kernels
// come to need them.
//
// [Bits] reports the vector width in use, in either build, and [Arithmetic]
// names the build for a model's version.
package lanes

//go:generate go run ./twin ../..
