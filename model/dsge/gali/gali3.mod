// Galí (2015), chapter 3: sticky prices.

@#define inflation = "pi"
@#define curvature = "sigma"
@#include "shared.inc"
@#include "money.inc"
@#include "sticky.inc"

model(linear);
  y_nat = psi*a;
  r_nat = -sigma*psi*(1 - rho_a)*a + (1 - rho_z)*z;
end;
