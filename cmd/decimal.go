package cmd

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
)

// decimal is a flag's integer in base 10. pflag's own would read 010 as 8.
type decimal[T int | int64] struct{ value *T }

func (d decimal[T]) String() string { return strconv.FormatInt(int64(*d.value), 10) }
func (d decimal[T]) Type() string   { return "int" }

func (d decimal[T]) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return errors.New("must be an integer")
	}
	*d.value = T(n)
	return nil
}

func addIntFlag[T int | int64](cmd *cobra.Command, value *T, name string, initial T, usage string) {
	*value = initial
	cmd.Flags().Var(decimal[T]{value}, name, usage)
}
