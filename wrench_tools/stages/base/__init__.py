"""What all stages share: their base class, the sample, the cell, events and results."""
