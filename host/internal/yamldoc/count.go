package yamldoc

// Mistakes returns the number of findings so far, so that a reader can tell whether a part has added any.
func (d *Document) Mistakes() int { return len(d.findings) }
