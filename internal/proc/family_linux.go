package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func dieWithParent(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }

// descendants lists the children of a process, their children, and so on.
func descendants(pid int) []int {
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", family[i]))
		for _, list := range lists {
			text, _ := os.ReadFile(list) // the thread may have just ended
			for _, field := range strings.Fields(string(text)) {
				if child, err := strconv.Atoi(field); err == nil && child > 1 {
					family = append(family, child)
				}
			}
		}
	}
	return family[1:]
}
