package resource

// Grade says which of a task's resources are revocable. Mesos lets no task or executor
// mix the two kinds of one resource.
type Grade struct {
	RevocableCPUs bool `json:"revocableCPUs,omitempty"`
	RevocableMem  bool `json:"revocableMem,omitempty"`
}

// Stock is firm and revocable resources, side by side.
type Stock struct{ Firm, Revocable Amount }

// Stock returns an amount of that grade.
func (g Grade) Stock(a Amount) Stock {
	var revocable Amount
	if g.RevocableCPUs {
		revocable.MilliCPU = a.MilliCPU
	}
	if g.RevocableMem {
		revocable.MemMB = a.MemMB
	}
	return Stock{a.Sub(revocable), revocable}
}

// For returns how much of that grade the stock has.
func (s Stock) For(g Grade) Amount { return g.Stock(s.Firm).Firm.Add(g.Stock(s.Revocable).Revocable) }

// Covers reports whether other fits into s.
func (s Stock) Covers(other Stock) bool {
	return s.Firm.Covers(other.Firm) && s.Revocable.Covers(other.Revocable)
}

// Pool returns the stock as shares of no known origin, which are for sums and not for a launch.
func (s Stock) Pool() Pool { return Pool{{Amount: s.Firm}, {Amount: s.Revocable, Revocable: true}} }

func (s Stock) String() string { return s.join(Amount.String) }

// Words writes the stock for a sentence, in the cluster's units.
func (s Stock) Words() string { return s.join(func(a Amount) string { return a.Words("cpu", a) }) }

func (s Stock) join(write func(Amount) string) string {
	switch {
	case s.Revocable.IsZero():
		return write(s.Firm)
	case s.Firm.IsZero():
		return "revocable " + write(s.Revocable)
	}
	return write(s.Firm) + " and revocable " + write(s.Revocable)
}
