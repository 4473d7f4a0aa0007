package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-sql-driver/mysql"
)

func TestLogRedacts(t *testing.T) {
	refusal := func(number uint16, message string) error {
		return fmt.Errorf("save: %w", &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte("23000")), Message: message})
	}
	for want, err := range map[string]error{
		"Duplicate entry [value] for key 'sms_code.PRIMARY'\"": refusal(1062, "Duplicate entry 'O'Hara' for key 'x\n2025550143' for key 'sms_code.PRIMARY'"),
		"syntax near [value] at line 1":                        refusal(1064, "syntax near ''ann@example.com', 3)' at line 1"),
		"Table 'shop.orders' doesn't exist":                    refusal(1146, "Table 'shop.orders' doesn't exist"),
		"cannot text [phone] or To=[phone]":                    errors.New("cannot text +12025550143 or To=%2B12025550143"),
	} {
		var log strings.Builder
		slog.New(newLogHandler(&log, "json", slog.LevelInfo)).Error("failed", "error", err)
		if !strings.Contains(log.String(), want) || strings.Contains(log.String(), "2025550143") {
			t.Errorf("got %s, want %s", &log, want)
		}
	}
}

func TestLogLeavesOutHangUps(t *testing.T) {
	ctx, hangUp := context.WithCancel(context.WithValue(t.Context(), requestKey{}, &request{id: [1]string{"r-1"}}))
	hangUp()
	var text strings.Builder
	log := slog.New(newLogHandler(&text, "text", slog.LevelInfo))
	log.ErrorContext(ctx, "call failed", "error", fmt.Errorf("search: %w", ctx.Err()))
	log.ErrorContext(ctx, "call failed", "error", errors.New("broken"))
	if got := text.String(); strings.Contains(got, "search") || !strings.Contains(got, "error=broken request=r-1") {
		t.Errorf("got %s", got)
	}
}

// logLines hands each line over, so that the timer's goroutine and the test share nothing.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestLogStemsFloods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(logLines, 2000)
		log := slog.New(newLogHandler(lines, "text", slog.LevelInfo))
		for range 1000 {
			log.Error("call failed", "code", "unavailable")
		}
		log.Error("call failed", "code", "internal")
		time.Sleep(floodWindow + time.Second)
		log.Error("call failed", "code", "unavailable")
		if len(lines) != floodLines+3 {
			t.Fatalf("%d lines were logged", len(lines))
		}
		for range floodLines {
			<-lines
		}
		for _, want := range []string{"code=internal", "count=995", "code=unavailable"} {
			if line := <-lines; !strings.Contains(line, want) {
				t.Errorf("got %s, want %s", line, want)
			}
		}
	})
}
