// The page for an iframe: its query and fragment become one <slurm-scope>.

const demo = document.createElement("slurm-scope");
const query = new URLSearchParams(location.search);
// Not `src`: an address can be made by anyone, and this page asks no other host for anything.
for (const name of ["step", "job", "panels", "editable", "theme"]) {
  const value = query.get(name);
  if (value !== null) demo.setAttribute(name, value);
}
document.documentElement.style.colorScheme = query.get("theme") ?? "";
const follow = () => demo.setAttribute("link", location.hash);
addEventListener("hashchange", follow);
follow();
document.querySelector("main")?.append(demo);
