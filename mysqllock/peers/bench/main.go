// Command bench prints the table of docs/locks.md: mysqllock beside two Redis locks and GET_LOCK.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

const warmUp = 300 * time.Millisecond

// A workload is one column of the table. Callers are per process.
type workload struct {
	title                     string
	processes, callers, names int
	work                      time.Duration
}

var workloads = []workload{
	{"One caller", 1, 1, 1, 0},
	{"64 callers, 64 names", 1, 64, 64, 0},
	{"8 callers, one name, two processes", 2, 4, 1, 0},
	{"The same, held for 1 ms", 2, 4, 1, time.Millisecond},
}

func main() {
	worker := flag.Bool("worker", false, "run a task from standard input")
	duration := flag.Duration("duration", 2500*time.Millisecond, "of each cell")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *worker {
		err = work(ctx)
	} else {
		err = withServers(ctx, func(s servers) error { return printTable(ctx, s, *duration) })
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// printTable measures column by column, so that the figures to compare are close in time.
func printTable(ctx context.Context, s servers, duration time.Duration) error {
	rows := []string{"| Locks/s (p99 / longest wait, ms) |", "|---|"}
	for _, c := range contenders(s) {
		rows = append(rows, "| "+c.title+" |")
	}
	for _, w := range workloads {
		rows[0], rows[1] = rows[0]+" "+w.title+" |", rows[1]+"--:|"
		for i, c := range contenders(s) {
			start := time.Now().Add(warmUp)
			waits, err := runProcesses(ctx, task{s.dsn, s.flushing, s.volatile, i, w.callers, w.names, w.work, start, start.Add(duration)}, w.processes)
			if err != nil || len(waits) == 0 {
				return fmt.Errorf("%s, %s: after %d locks: %w", c.title, w.title, len(waits), err)
			}
			slices.Sort(waits)
			rows[2+i] += fmt.Sprintf(" %.0f (%s / %s) |", float64(len(waits))/duration.Seconds(), millis(waits[len(waits)*99/100]), millis(waits[len(waits)-1]))
		}
	}
	fmt.Println(strings.Join(rows, "\n"))
	return nil
}

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.2f", d.Seconds()*1000)
	}
	return fmt.Sprint(d.Milliseconds())
}
