// Package bench measures the built binary against its budgets, on
// input that it generates. `make bench` runs it, and docs/performance.md
// describes the method.
package bench
