// Package kit is the library of the random programs. A generated file beside it names its functions.
package kit

import (
	"errors"
	"fmt"
	"hash/crc32"
)

const Ctx, KindA, KindB, KindC = -1, 0, 1, 2

var log []string

func value(name string, all []int) int {
	for _, each := range all {
		if each != Ctx {
			name += fmt.Sprint(" ", each)
		}
	}
	return int(crc32.ChecksumIEEE([]byte(name)) * 2654435761 >> 8)
}

func test(name string, all []int) bool { return value(name, all)%5 < 2 }

func metric(string, []int) int { return 0 }

func effect(name string, all []int) int {
	log = append(log, fmt.Sprint(value(name, all)))
	return 0
}

func step(name string, all []int) error {
	if effect(name, all); value(name, all)%7 == 0 {
		return failure(name)
	}
	return nil
}

func failure(name string) error { return errors.New(name) }

func Items(x int) []int { return []int{x + 1, x + 2, x + 3} }

func Kind(x int) int { return x % 3 }

func Span(run func() error) error { return run() }

// Run prints a digest of what a program does.
func Run(name string, serve func(int, int) error) {
	log = nil
	for x := range 400 {
		err := serve(x*7, x*x)
		log = append(log, fmt.Sprint(err))
	}
	fmt.Println(name, crc32.ChecksumIEEE([]byte(fmt.Sprint(log))))
}
