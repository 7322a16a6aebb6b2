//go:build unix && !linux

package proc

import "syscall"

func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}

func descendants(int) []int { return nil }
