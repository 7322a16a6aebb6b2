// Galí (2015), chapter 2: flexible prices. The discount factor sets only the
// steady interest rate, so it is in no equation for the deviations.

@#include "shared.inc"
@#include "money.inc"

model(linear);
  [name='labour demand']  w_real = a - alpha*n;
  [name='Euler equation'] c = c(+1) - (r_real - (1 - rho_z)*z)/sigma;
  [name='policy rule']    i = phi_pi*pi + nu;
end;
