// The attribute that gpubounds/nvcc.h adds to __shared__. nvcc runs no
// constructor for such a variable in a function, where clang refuses it.
#include "clang/AST/Attr.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace gpubounds {
namespace {

struct Unconstructed : ParsedAttrInfo {
  Unconstructed() {
    static constexpr Spelling Names[] = {
        {ParsedAttr::AS_GNU, "gpubounds_unconstructed"}};
    Spellings = Names;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &Given) const override {
    auto *Variable = dyn_cast<VarDecl>(D);
    if (!Variable || !Variable->isLocalVarDecl() ||
        Variable->hasExternalStorage())
      return AttributeApplied;
    ASTContext &Context = S.getASTContext();
    QualType Element = Context.getBaseElementType(Variable->getType());
    if ((!Element->isDependentType() && !Element->isRecordType()) ||
        (!Element->isDependentType() &&
         !S.isCompleteType(D->getLocation(), Element)))
      return AttributeApplied;
    // Sema gives an alias no initialiser, also in a template's instances, and
    // code generation does not look for the attribute on a local.
    D->addAttr(AliasAttr::CreateImplicit(Context, ""));
    // Nor does Sema complete an alias's type. Asking for its alignment does.
    if (Element->isDependentType())
      D->addAttr(AlignedAttr::CreateImplicit(
          Context, /*IsAlignmentExpr=*/false,
          Context.getTrivialTypeSourceInfo(Element, D->getLocation()),
          D->getLocation(), AlignedAttr::GNU_aligned));
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<Unconstructed>
    Registered("gpubounds_unconstructed",
               "Leaves a local __shared__ variable without a constructor call");

} // namespace
} // namespace gpubounds
