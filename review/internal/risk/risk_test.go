package risk

import "testing"

func TestClasses(t *testing.T) {
	if class, known := Parse(" Public api change"); class != PublicAPI || !known {
		t.Errorf("got %s, %v", class, known)
	}
	if _, known := Parse("mechanic"); known {
		t.Error("a near miss is taken for a class")
	}
	if !Mechanical.Exceeds("") || Isolated.Exceeds(Isolated) || !Isolated.Reaches(Isolated) || Isolated.Reaches(CrossFeature) || PublicAPI.Reaches("") {
		t.Error("the classes are out of order")
	}
}
