package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of the times in Linux's /proc.
const clockTick = 10 * time.Millisecond

// cpuOf returns the processor time that a running process has used.
func cpuOf(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// The fields are counted from the end of the program's name, which may have spaces.
	fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
	var user, system int64
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return time.Duration(user+system) * clockTick, err
}

// peakMiBOf returns the most memory that a running process has had resident.
func peakMiBOf(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	kib, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return kib / 1024, err
}

// A meter measures a system and the two servers over one run.
type meter struct {
	began time.Time
	// Both are of the system, ClickHouse and Kafka.
	pids   [3]int
	before [3]time.Duration
}

// measure is what one run cost. The CPU is in microseconds an event.
type measure struct {
	rate, cpu, clickHouseCPU, kafkaCPU, peakMiB float64
}

// startMeter takes 0 for a system that has yet to start.
func startMeter(system, clickHouse, kafka int) (m meter, err error) {
	m.pids = [3]int{system, clickHouse, kafka}
	for i, pid := range m.pids {
		if pid != 0 && err == nil {
			m.before[i], err = cpuOf(pid)
		}
	}
	m.began = time.Now()
	return m, err
}

func (m meter) read(system, events int, lastInsert time.Time) (measure, error) {
	m.pids[0] = system
	var cpu [3]float64
	for i, pid := range m.pids {
		used, err := cpuOf(pid)
		if err != nil {
			return measure{}, err
		}
		cpu[i] = float64((used - m.before[i]).Microseconds()) / float64(events)
	}
	peak, err := peakMiBOf(system)
	return measure{float64(events) / lastInsert.Sub(m.began).Seconds(), cpu[0], cpu[1], cpu[2], peak}, err
}
