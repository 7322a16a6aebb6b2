// What the three models have in common. Variables are log deviations from the
// steady state, and a period is a quarter.

var y      (long_name='output')
    pi     (long_name='inflation')
    i      (long_name='nominal interest rate')
    r_real (long_name='real interest rate')
    c      (long_name='consumption')
    n      (long_name='hours')
    w_real (long_name='real wage')
    a      (long_name='technology')
    z      (long_name='preference for the present')
    nu     (long_name='policy disturbance');

varexo eps_a  (long_name='the technology shock')
       eps_z  (long_name='the preference shock')
       eps_nu (long_name='the policy shock');

parameters beta   (long_name='discount factor')
           sigma  (long_name='inverse elasticity of intertemporal substitution')
           phi    (long_name='inverse Frisch elasticity')
           alpha  (long_name='decreasing returns to labour')
           phi_pi (long_name='response of the interest rate to inflation')
           rho_a  (long_name='persistence of technology')
           rho_z  (long_name='persistence of preferences')
           rho_nu (long_name='persistence of the policy disturbance');

beta = 0.99;
sigma = 1;
phi = 5;
alpha = 0.25;
phi_pi = 1.5;
rho_a = 0.9;
rho_z = 0.5;
rho_nu = 0.5;

model(linear);
  [name='production']    y = a + (1 - alpha)*n;
  [name='labour supply'] w_real = sigma*c + phi*n;
  a = rho_a*a(-1) + eps_a;
  z = rho_z*z(-1) + eps_z;
  nu = rho_nu*nu(-1) + eps_nu;
end;

shocks;
  var eps_a;  stderr 1;
  var eps_z;  stderr 0.5;
  var eps_nu; stderr 0.25;
end;
