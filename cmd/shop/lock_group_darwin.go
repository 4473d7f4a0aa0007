package main

import "golang.org/x/sys/unix"

// groupMembers lists the processes of a group that are running, apart from its leader.
func groupMembers(group int) (pids []int) {
	const zombie = 5 // SZOMB in sys/proc.h
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	for _, member := range members {
		if pid := int(member.Proc.P_pid); pid != group && member.Proc.P_stat != zombie {
			pids = append(pids, pid)
		}
	}
	return pids
}
