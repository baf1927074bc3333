package mix

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"sync"
)

var fractionForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,2})?|(0|[1-9]\d{0,40})/[1-9]\d{0,40})$`)
})

// parseFraction reads a decimal or a ratio exactly.
func parseFraction(text string) (*big.Rat, error) {
	if fractionForm().MatchString(text) {
		if fraction, ok := new(big.Rat).SetString(text); ok {
			return fraction, nil
		}
	}
	return nil, fmt.Errorf("%q is not a fraction such as 0.25 or 1/3", text)
}

// apportion shares out total units by largest remainder; of equal remainders
// the earlier wins. The fractions must sum to 1, but for the rounding of decimals.
func apportion(fractions []*big.Rat, total int) ([]int, error) {
	sum := new(big.Rat)
	for _, fraction := range fractions {
		sum.Add(sum, fraction)
	}
	if off := new(big.Rat).Sub(sum, big.NewRat(1, 1)); off.Abs(off).Cmp(big.NewRat(1, 1e6)) > 0 {
		shown, _ := sum.Float64()
		return nil, fmt.Errorf("the values of --fraction sum to %v, but must sum to 1; a third can be written 1/3", shown)
	}
	shares, order := make([]int, len(fractions)), make([]int, len(fractions))
	remainders := make([]*big.Rat, len(fractions))
	left := total
	for i, fraction := range fractions {
		exact := big.NewRat(int64(total), 1)
		exact.Quo(exact.Mul(exact, fraction), sum)
		whole := new(big.Int).Quo(exact.Num(), exact.Denom())
		shares[i], order[i] = int(whole.Int64()), i
		remainders[i] = exact.Sub(exact, new(big.Rat).SetInt(whole))
		left -= shares[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return remainders[b].Cmp(remainders[a]) })
	for _, i := range order[:left] {
		shares[i]++
	}
	return shares, nil
}
