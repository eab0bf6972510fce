package estimate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestMeanAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []float64{2, 3, 30, 100_000} {
		sample := make([]float64, int(n))
		for i := range sample {
			sample[i] = 1000 + random.ExpFloat64()
		}
		wantMean, deviation := stat.MeanStdDev(sample, nil)
		wantMargin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
		if mean, margin := Mean(sample); !(math.Abs(mean/wantMean-1) < 1e-12 && math.Abs(margin/wantMargin-1) < 1e-9) {
			t.Errorf("%v values: %v ± %v, want %v ± %v", n, mean, margin, wantMean, wantMargin)
		}
	}
}
