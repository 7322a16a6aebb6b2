// Growth with log utility and full depreciation, whose exact rule is
// k = alpha*beta*exp(a)*k(-1)^alpha.
var k $k$ (long_name='capital; end of period'), c, a;
varexo e;
parameters alpha beta rho rate;

alpha = 0.3;
rate = 4;
beta = 1/(1 + rate/100);
rho = 0.8;

model;
  # mpk = alpha*exp(a(+1))*k^(alpha - 1);
  [name='Euler'] c^-1 = beta*mpk/c(1);
  c + k = exp(a)*k(-1)^alpha;
  a = rho*a(-1) + e;
end;

initval;
  k = 0.3;
  c = 0.3;
end;

shocks;
  var e; stderr 0.01;
end;

steady;
check;
stoch_simul(order=1);
plot(oo_.irfs.k_e(1:end)');
