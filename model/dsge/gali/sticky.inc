// Calvo pricing. The including file defines the macro variables "inflation",
// which firms set, and "curvature", the inverse interest elasticity of demand.

var y_gap (long_name='output gap')
    y_nat (long_name='natural output')
    r_nat (long_name='natural interest rate');

parameters epsilon (long_name='elasticity of substitution between goods')
           theta   (long_name='share of prices that stay fixed each period')
           phi_y   (long_name='response of the interest rate to output');

epsilon = 9;
theta = 0.75;
phi_y = 0.125;

model(linear);
  # psi = (1 + phi)/(@{curvature}*(1 - alpha) + phi + alpha);
  # kappa = (1 - theta)*(1 - beta*theta)/theta * (1 - alpha)/(1 - alpha + alpha*epsilon)
            * (@{curvature} + (phi + alpha)/(1 - alpha));
  y_gap = y - y_nat;
  [name='Phillips curve'] @{inflation} = beta*@{inflation}(+1) + kappa*y_gap;
  [name='IS curve']       y_gap = y_gap(+1) - (i - @{inflation}(+1) - r_nat)/@{curvature};
  [name='policy rule']    i = phi_pi*@{inflation} + phi_y*y + nu;
end;
