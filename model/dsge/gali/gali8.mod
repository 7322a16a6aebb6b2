// Galí (2015), chapter 8: a small open economy, with world output constant.

@#include "shared.inc"

var pi_h (long_name='domestic inflation')
    s    (long_name='terms of trade')
    nx   (long_name='net exports over steady output');

parameters upsilon (long_name='openness')
           eta     (long_name='elasticity of substitution between home and foreign goods');

upsilon = 0.4;
eta = 1;

model(linear);
  # omega = sigma*eta + (1 - upsilon)*(sigma*eta - 1);
  # Phi = 1/(1 + upsilon*(omega - 1));
  # sigma_open = sigma*Phi;
  # Gamma = -upsilon*omega*Phi*(1 - alpha)/(sigma_open*(1 - alpha) + phi + alpha);
end;

@#define inflation = "pi_h"
@#define curvature = "sigma_open"
@#include "sticky.inc"

model(linear);
  y_nat = psi*a + Gamma*z;
  r_nat = -sigma_open*psi*(1 - rho_a)*a + ((1 - upsilon)*Phi - sigma_open*Gamma)*(1 - rho_z)*z;
  r_real = i - pi_h(+1);
  s = sigma_open*y - (1 - upsilon)*Phi*z;
  pi = pi_h + upsilon*diff(s);
  nx = upsilon*(omega/sigma - 1)*s - upsilon*z/sigma;
  c = y - upsilon*s - nx;
end;
